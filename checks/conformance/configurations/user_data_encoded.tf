resource "aws_spot_fleet_request" "user_data_encoded" {
  iam_fleet_role  = local.role
  target_capacity = 2

  launch_specification {
    ami           = local.ami
    instance_type = "m5.large"
    user_data     = base64encode("#!/bin/sh\necho encoded once\n")
  }
}
