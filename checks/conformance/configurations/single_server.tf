resource "aws_spot_instance_request" "single_server" {
  ami                            = local.ami
  instance_type                  = "m5.large"
  instance_interruption_behavior = "stop"
  subnet_id                      = local.subnets.a
  vpc_security_group_ids         = local.groups
  associate_public_ip_address    = true
  key_name                       = "deploy"
  iam_instance_profile           = "worker"
  ebs_optimized                  = true
  monitoring                     = true
  tags                           = { Name = "builder" }
  volume_tags                    = { backup = "daily" }

  root_block_device {
    volume_size           = 40
    volume_type           = "gp3"
    iops                  = 4000
    throughput            = 250
    encrypted             = true
    kms_key_id            = local.kms_key
    delete_on_termination = false
  }

  ebs_block_device {
    device_name           = "/dev/sdf"
    volume_size           = 40
    volume_type           = "gp3"
    iops                  = 4000
    throughput            = 250
    encrypted             = true
    kms_key_id            = local.kms_key
    delete_on_termination = false
  }

  ebs_block_device {
    device_name = "/dev/sdg"
    snapshot_id = "snap-0123456789abcdef0"
  }

  ephemeral_block_device {
    device_name  = "/dev/sdb"
    virtual_name = "ephemeral0"
  }

  timeouts {
    create = "5m"
    delete = "5m"
  }
}
