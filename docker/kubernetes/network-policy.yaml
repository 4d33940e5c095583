# Predictions from namespaces labelled as clients, metrics from `monitoring`, and nothing out.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: contract-parser
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: contract-parser}
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - podSelector: {}
        - namespaceSelector: {matchLabels: {contract-parser/client: "true"}}
      ports: [{port: http}]
    - from:
        - namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: monitoring}}
      ports: [{port: metrics}]
