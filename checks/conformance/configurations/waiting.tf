resource "aws_spot_fleet_request" "waiting" {
  iam_fleet_role                = local.role
  target_capacity               = 2
  wait_for_fulfillment          = true
  terminate_instances_on_delete = true

  launch_specification {
    ami           = local.ami
    instance_type = "m5.large"
  }

  timeouts {
    create = "20m"
    update = "90s"
    delete = "1h"
  }
}
