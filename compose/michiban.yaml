# The stack's settings (docs/settings.md). `init` fills in the secrets each time it runs.
office_name: デモ・訓練
area: /srv/areas/town
broker: http://orion:1026
valhalla: http://valhalla:8002
database: "postgresql://michiban:${michiban_database}@postgres:5432/michiban"

# Without these four, Orion-LD notifies over HTTP: then set `public_url: http://michiban:8080`.
mqtt_url: mqtt://mosquitto:1883
mqtt_user: michiban
mqtt_password: "${michiban_mqtt}"
mqtt_broker_url: "mqtt://orion:${mosquitto_orion}@mosquitto:1883"

# Notices go to the stack's own broker, and nowhere else.
channels:
  alerts: {type: alert, audience: residents}
