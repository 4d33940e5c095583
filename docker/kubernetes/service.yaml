apiVersion: v1
kind: Service
metadata:
  name: contract-parser
spec:
  ports:
    - {name: http, port: 8080, targetPort: http}
    - {name: metrics, port: 8082, targetPort: metrics}
