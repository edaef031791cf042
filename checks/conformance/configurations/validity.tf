resource "aws_spot_fleet_request" "validity" {
  iam_fleet_role                      = local.role
  target_capacity                     = 2
  valid_from                          = "2020-01-01T00:00:00Z"
  valid_until                         = "2090-06-30T18:30:00+02:00"
  terminate_instances_with_expiration = true

  launch_specification {
    ami           = local.ami
    instance_type = "m5.large"
  }
}
