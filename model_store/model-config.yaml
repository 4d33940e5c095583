batchSize: 16
# In milliseconds. TorchServe reads 0 as 100.
maxBatchDelay: 1
# In seconds. TorchServe kills a worker that takes longer, so this allows for a full batch of the longest texts.
responseTimeout: 21600
startupTimeout: 300

# CONTRACT_PARSER_DEVICE, CONTRACT_PARSER_FORMAT and CONTRACT_PARSER_THREADS override these.
handler:
  device: auto  # auto, cpu, cuda or cuda:N
  format: full  # or legacy: the answer to a request that names no format
