resource "aws_spot_fleet_request" "template_by_id" {
  iam_fleet_role  = local.role
  target_capacity = 2

  launch_template_config {
    launch_template_specification {
      id      = local.template
      version = "1"
    }
  }
}
