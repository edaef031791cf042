# A front end from a launch template that spotkeeper makes and owns, with IMDSv2 required.
# Edit the image and apply: the instances roll two at a time, and the fleet keeps its id.
name: frontend
spec:
  iam_fleet_role: arn:aws:iam::111122223333:role/spot-fleet
  target_capacity: 4
  allocation_strategy: priceCapacityOptimized
  rollout:
    max_surge: 2

  launch_template_config:
    launch_template:
      ami: ami-0a1b2c3d4e5f60718
      instance_types: [m5.large, m6i.large, c5.xlarge]
      subnet_id: [subnet-0123456789abcde0a, subnet-0123456789abcde0b]
      iam_instance_profile: web
      user_data_file: web-user-data.sh
      metadata_options:
        http_tokens: required
      network_interfaces:
        - device_index: 0
          associate_public_ip_address: false
          security_groups: [sg-0123456789abcdef0]
      root_block_device:
        volume_size: 30
        encrypted: true
      tags:
        Name: frontend
