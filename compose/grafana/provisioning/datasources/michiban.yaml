apiVersion: 1
datasources:
  - name: Michiban
    uid: michiban
    type: grafana-postgresql-datasource
    url: postgres:5432
    user: grafana
    isDefault: true
    jsonData:
      database: michiban
      sslmode: disable
      postgresVersion: 1500
      maxOpenConns: 4
    secureJsonData:
      password: $__file{/srv/secrets/grafana/database}
