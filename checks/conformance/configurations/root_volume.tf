resource "aws_spot_fleet_request" "root_volume" {
  iam_fleet_role  = local.role
  target_capacity = 2

  launch_specification {
    ami           = local.ami
    instance_type = "m5.large"

    root_block_device {
      volume_size           = 40
      volume_type           = "gp3"
      iops                  = 4000
      throughput            = 250
      encrypted             = true
      kms_key_id            = local.kms_key
      delete_on_termination = false
    }
  }
}
