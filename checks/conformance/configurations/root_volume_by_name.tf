resource "aws_spot_fleet_request" "root_volume_by_name" {
  iam_fleet_role  = local.role
  target_capacity = 2

  launch_specification {
    ami           = local.ami
    instance_type = "m5.large"

    ebs_block_device {
      device_name = "/dev/xvda"
      volume_size = 30
    }
  }
}
