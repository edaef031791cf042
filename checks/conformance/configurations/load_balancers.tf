resource "aws_spot_fleet_request" "load_balancers" {
  iam_fleet_role  = local.role
  target_capacity = 2
  load_balancers  = ["web-b", "web-a"]
  target_group_arns = [
    for name in ["web", "admin"] : "arn:aws:elasticloadbalancing:us-east-1:111122223333:targetgroup/${name}/0123456789abcdef"
  ]

  launch_specification {
    ami           = local.ami
    instance_type = "m5.large"
    subnet_id     = local.subnets.a
  }
}
