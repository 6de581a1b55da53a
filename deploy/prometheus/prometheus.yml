# For compose.yaml, whose DNS gives one address for each replica of a service.
global:
  scrape_interval: 15s

rule_files: [rules.yml]

scrape_configs:
  - job_name: aston-worker
    dns_sd_configs:
      - {names: [worker], type: A, port: 8080}
  - job_name: aston-trainer
    dns_sd_configs:
      - {names: [trainer], type: A, port: 8080}
