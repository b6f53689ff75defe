apiVersion: 1
providers:
  - name: Michiban
    type: file
    options:
      path: /etc/grafana/dashboards
