# One replica per GPU behind nginx, watched by Prometheus and Grafana. Start it with `make up`.
# For another GPU, add a replica here, in upstream.conf and in prometheus/prometheus.yml.
name: contract-parser

x-replica: &replica
  image: contract-parser:cuda
  pull_policy: never
  restart: unless-stopped
  stop_grace_period: 310s
  read_only: true
  tmpfs: ["/tmp:size=1g,mode=1777,exec"]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  secrets: [api_key]
  environment:
    CONTRACT_PARSER_API_KEY_FILE: /run/secrets/api_key

services:
  gpu0:
    <<: *replica
    deploy: {resources: {reservations: {devices: [{driver: nvidia, device_ids: ["0"], capabilities: [gpu]}]}}}
  gpu1:
    <<: *replica
    deploy: {resources: {reservations: {devices: [{driver: nvidia, device_ids: ["1"], capabilities: [gpu]}]}}}

  nginx:
    image: nginx:1.28.0-alpine
    user: nginx
    restart: unless-stopped
    ports: ["${BIND:-127.0.0.1}:8080:8080"]
    volumes:
      - ./nginx.conf:/etc/nginx/nginx.conf:ro
      - ./upstream.conf:/etc/nginx/upstream.conf:ro

  prometheus:
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    ports: ["127.0.0.1:9090:9090"]
    secrets: [api_key]
    volumes:
      - ./prometheus:/etc/prometheus:ro
      - prometheus:/prometheus

  grafana:
    image: grafana/grafana:12.1.0
    restart: unless-stopped
    ports: ["127.0.0.1:3000:3000"]
    secrets: [grafana_password]
    environment:
      GF_SECURITY_ADMIN_PASSWORD__FILE: /run/secrets/grafana_password
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
      GF_ANALYTICS_CHECK_FOR_PLUGIN_UPDATES: "false"
      GF_NEWS_NEWS_FEED_ENABLED: "false"
    volumes:
      - ./grafana/datasource.yaml:/etc/grafana/provisioning/datasources/prometheus.yaml:ro
      - ./grafana/provider.yaml:/etc/grafana/provisioning/dashboards/provider.yaml:ro
      - ./grafana/dashboard.json:/etc/grafana/dashboards/contract-parser.json:ro

secrets:
  api_key: {file: ./secrets/api_key}
  grafana_password: {file: ./secrets/grafana_password}

volumes:
  prometheus:
