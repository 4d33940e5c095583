global:
  scrape_interval: 10s
  evaluation_interval: 10s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: contract-parser
    authorization:
      credentials_file: /run/secrets/api_key
    static_configs:
      - targets: ["gpu0:8082", "gpu1:8082"]
