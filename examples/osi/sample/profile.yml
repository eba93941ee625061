profile: sample
context:
  project: context/binding.yml
components:
  - use: trend
