resource "aws_spot_fleet_request" "instance_profiles" {
  iam_fleet_role  = local.role
  target_capacity = 2

  launch_specification {
    ami                  = local.ami
    instance_type        = "m5.large"
    iam_instance_profile = "worker"
  }

  launch_specification {
    ami                      = local.ami
    instance_type            = "c5.large"
    iam_instance_profile_arn = "arn:aws:iam::111122223333:instance-profile/batch/worker"
  }
}
