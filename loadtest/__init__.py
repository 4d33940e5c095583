"""Load tests for a running contract_parser, with Locust."""
