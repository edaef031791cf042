resource "aws_spot_fleet_request" "instance_store" {
  iam_fleet_role  = local.role
  target_capacity = 2

  launch_specification {
    ami           = local.ami
    instance_type = "m5d.large"

    ephemeral_block_device {
      device_name  = "/dev/sdb"
      virtual_name = "ephemeral0"
    }
  }
}
