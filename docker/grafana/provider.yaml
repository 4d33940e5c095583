apiVersion: 1
providers:
  - {name: contract-parser, type: file, options: {path: /etc/grafana/dashboards}}
