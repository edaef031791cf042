# A web tier on three instance types in three subnets. `npm start` applies it to the local stack.
# For AWS, put in your own role, image, subnets and security group.
name: web
spec:
  iam_fleet_role: arn:aws:iam::111122223333:role/spot-fleet
  target_capacity: 4
  allocation_strategy: diversified
  wait_for_fulfillment: true
  terminate_instances_on_delete: true
  tags:
    service: web
    environment: production

  launch_specification:
    - &web
      ami: ami-0a1b2c3d4e5f60718
      instance_type: m5.large
      subnet_id: subnet-0123456789abcde0a
      vpc_security_group_ids: [sg-0123456789abcdef0]
      iam_instance_profile: web
      user_data_file: web-user-data.sh
      root_block_device:
        volume_size: 30
        volume_type: gp3
        encrypted: true
      ebs_block_device:
        - device_name: /dev/sdf
          volume_size: 100
          volume_type: gp3
          encrypted: true
      tags:
        Name: web
      volume_tags:
        service: web

    - <<: *web
      instance_type: m6i.large
      subnet_id: subnet-0123456789abcde0b

    - <<: *web
      instance_type: c5.xlarge
      subnet_id: subnet-0123456789abcde0c
