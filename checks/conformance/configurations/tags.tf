resource "aws_spot_fleet_request" "tags" {
  iam_fleet_role  = local.role
  target_capacity = 2
  tags            = { Name = "Café & <friends>", "cost:centre" = 42, empty = "" }

  launch_specification {
    ami           = local.ami
    instance_type = "m5.large"
    tags          = { Name = "worker", "a b" = "c=d+e" }
  }
}
