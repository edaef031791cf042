resource "aws_spot_fleet_request" "root_volume_defaults" {
  iam_fleet_role  = local.role
  target_capacity = 2

  launch_specification {
    ami           = local.ami
    instance_type = "m5.large"

    root_block_device {
      volume_size = 20
      encrypted   = false
    }
  }

  launch_specification {
    ami           = local.ami
    instance_type = "c5.large"

    root_block_device {
      delete_on_termination = true
    }
  }
}
