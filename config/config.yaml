# The papers. `snakemake --cores N` runs them all; README.md beside this file explains the keys.
studies:
  - papers/li.yaml
  - papers/xun.yaml
  - papers/nie.yaml
  - papers/iglesia.yaml
  - papers/ishibuchi.yaml
  - papers/handl.yaml
  - papers/kim.yaml
  - papers/zheng.yaml
  - papers/abbass.yaml
  - papers/park.yaml
