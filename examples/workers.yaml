# Queue workers from a launch template. When Spot runs short for five minutes, On-Demand covers up to four units.
name: workers
spec:
  iam_fleet_role: arn:aws:iam::111122223333:role/spot-fleet
  target_capacity: 8
  on_demand_target_capacity: 1
  allocation_strategy: priceCapacityOptimized
  terminate_instances_on_delete: true
  on_demand_fallback:
    after: 5m
    max_capacity: 4
  spot_maintenance_strategies:
    capacity_rebalance:
      replacement_strategy: launch-before-terminate
      termination_delay: 300
  tags:
    service: workers

  launch_template_config:
    launch_template_specification:
      id: lt-0123456789abcdef0
      version: "1"
    overrides:
      - { instance_type: c5.large, subnet_id: subnet-0123456789abcde0a, weighted_capacity: 1 }
      - { instance_type: c6i.large, subnet_id: subnet-0123456789abcde0b, weighted_capacity: 1 }
      - { instance_type: c5.xlarge, subnet_id: subnet-0123456789abcde0c, weighted_capacity: 2 }
