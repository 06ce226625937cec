defaults:
  - plan_schema
  - experiment: null # azero/cli/plan.py always names one
  - _self_
