# The stack's settings (docs/settings.md). `init` fills in the secrets each time it runs.
office_name: デモ・訓練
area: /srv/areas/town
broker: http://orion:1026
# Orion-LD notifies over HTTP. Over MQTT it is cut off when idle, and does not connect again.
public_url: http://michiban:8080
valhalla: http://valhalla:8002
database: "postgresql://michiban:${michiban_database}@postgres:5432/michiban"

# Notices go to the stack's own servers, and nowhere else.
channels:
  alerts: {type: alert, audience: residents}
  duty:
    type: mqtt
    audience: staff
    url: mqtt://mosquitto:1883
    user: michiban
    password: "${michiban_mqtt}"
