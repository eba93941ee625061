kind: policy
id: encoder
version: 1.0.0
description: Decides with a pretrained sentence encoder and a trained head
deterministic: true
# Only training uses these, to fetch the encoder and keep it.
permissions:
  cache: true
  ports: [443]
  env: [HF_ENDPOINT, HF_HUB_OFFLINE, HF_HUB_DISABLE_XET, HF_HUB_DOWNLOAD_TIMEOUT, HF_HUB_ETAG_TIMEOUT]
options:
  folder:
    type: string
    description: A copy of Xenova/all-MiniLM-L6-v2 to train from, as an absolute path or under ~/; by default it is downloaded
  cost:
    type: number
    description: How closely training fits the examples, from 0.01 to 100
    default: 2
