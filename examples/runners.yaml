# CI runners that run only in office hours. The entry that fired last is in force, whenever this is applied.
name: runners
spec:
  iam_fleet_role: arn:aws:iam::111122223333:role/spot-fleet
  target_capacity: 0
  launch_specification:
    - ami: ami-0a1b2c3d4e5f60718
      instance_type: c5.xlarge
      subnet_id: subnet-0123456789abcde0a

  schedules:
    - cron: "0 8 * * MON-FRI"
      timezone: Europe/Berlin
      target_capacity: 6
    - cron: "0 20 * * MON-FRI"
      timezone: Europe/Berlin
      target_capacity: 0
