# Queue workers that follow their load. Application Auto Scaling sets the capacity, and follows each replacement.
name: autoscaled
spec:
  iam_fleet_role: arn:aws:iam::111122223333:role/spot-fleet
  # Only the first fleet's starting size.
  target_capacity: 2
  launch_specification:
    - ami: ami-0a1b2c3d4e5f60718
      instance_type: m5.large
      subnet_id: subnet-0123456789abcde0a

  autoscaling:
    min_capacity: 2
    max_capacity: 12
    target_tracking:
      - predefined_metric_type: EC2SpotFleetRequestAverageCPUUtilization
        target_value: 60
    # Two more instances for a backlog of 500 messages, and five from 2,000. Bounds count from the threshold.
    step_scaling:
      - adjustment_type: ChangeInCapacity
        step_adjustment:
          - metric_interval_lower_bound: 0
            metric_interval_upper_bound: 1500
            scaling_adjustment: 2
          - metric_interval_lower_bound: 1500
            scaling_adjustment: 5
        alarm:
          namespace: AWS/SQS
          metric_name: ApproximateNumberOfMessagesVisible
          dimensions:
            QueueName: jobs
          statistic: Maximum
          period: 60
          comparison_operator: GreaterThanOrEqualToThreshold
          threshold: 500
