resource "aws_spot_fleet_request" "data_volumes" {
  iam_fleet_role  = local.role
  target_capacity = 2

  launch_specification {
    ami           = local.ami
    instance_type = "m5.large"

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
  }
}
