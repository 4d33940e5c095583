groups:
  - name: contract-parser
    rules:
      - alert: ContractParserDown
        expr: up{job="contract-parser"} == 0
        for: 2m
        labels: {severity: critical}
        annotations: {summary: "A replica is not answering."}

      - alert: ContractParserErrors
        expr: sum(rate(contract_parser_requests_total{status=~"5.."}[5m])) / sum(rate(contract_parser_requests_total[5m])) > 0.01
        for: 5m
        labels: {severity: critical}
        annotations: {summary: "Over 1% of requests get a 5xx. A 503 means overload: add replicas."}

      - alert: ContractParserFallbackFailing
        expr: sum(increase(contract_parser_errors_total{code="fallback_failed"}[5m])) > 0
        labels: {severity: critical}
        annotations: {summary: "Neither the model nor the fallback could answer a request."}

      - alert: ContractParserFallingBack
        expr: sum(rate(contract_parser_answers_total{source="fallback"}[5m])) / sum(rate(contract_parser_answers_total[5m])) > 0.01
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "Over 1% of answers come from the fallback: the model is failing, or queues are long."}

      - alert: ContractParserSlow
        expr: histogram_quantile(0.99, sum by (le) (rate(contract_parser_request_seconds_bucket{lane="short"}[5m]))) > 1
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "The P99 of short requests is above a second."}

      - alert: ContractParserWorkerDied
        expr: sum(increase(contract_parser_retries_total[10m])) > 0
        labels: {severity: warning}
        annotations: {summary: "A worker died while answering."}

      - alert: ContractParserReviewRate
        expr: sum(rate(contract_parser_reviews_total[1h])) / sum(rate(contract_parser_answers_total[1h])) > 0.4
        for: 1h
        labels: {severity: info}
        annotations: {summary: "Over 40% of answers need review."}

      - alert: ContractParserDrift
        expr: |
          abs(
            sum by (type) (rate(contract_parser_clauses_total[1h])) / scalar(sum(rate(contract_parser_clauses_total[1h])))
            - sum by (type) (rate(contract_parser_clauses_total[1d])) / scalar(sum(rate(contract_parser_clauses_total[1d])))
          ) > 0.2
        for: 1h
        labels: {severity: info}
        annotations: {summary: "A clause type's share is 20 points away from its share over the day."}
