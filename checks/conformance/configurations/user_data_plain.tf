resource "aws_spot_fleet_request" "user_data_plain" {
  iam_fleet_role  = local.role
  target_capacity = 2

  launch_specification {
    ami           = local.ami
    instance_type = "m5.large"
    user_data     = <<-EOT
      #!/bin/sh
      echo "héllo $HOME from ${local.ami}" > /etc/motd
    EOT
  }
}
