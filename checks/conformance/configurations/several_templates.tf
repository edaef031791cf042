resource "aws_spot_fleet_request" "several_templates" {
  iam_fleet_role  = local.role
  target_capacity = 2

  launch_template_config {
    launch_template_specification {
      name    = "workers"
      version = "$Latest"
    }
  }

  launch_template_config {
    launch_template_specification {
      id      = local.template
      version = "$Default"
    }

    overrides {
      instance_type = "c5.large"
    }
  }
}
