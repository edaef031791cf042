# One Spot instance that keeps its disk: an interruption stops it, and EC2 starts it again when it can.
kind: instance
name: builder
spec:
  ami: ami-0a1b2c3d4e5f60718
  instance_type: c5.xlarge
  subnet_id: subnet-0123456789abcde0a
  vpc_security_group_ids: [sg-0123456789abcdef0]
  spot_type: persistent
  instance_interruption_behavior: stop
  root_block_device:
    volume_size: 200
    volume_type: gp3
  user_data: |
    #!/bin/bash
    dnf install -y docker git
    systemctl enable --now docker
  tags:
    Name: builder
  volume_tags:
    service: ci
