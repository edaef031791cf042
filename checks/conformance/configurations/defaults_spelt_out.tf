resource "aws_spot_fleet_request" "defaults_spelt_out" {
  iam_fleet_role                      = local.role
  target_capacity                     = 2
  allocation_strategy                 = "lowestPrice"
  excess_capacity_termination_policy  = "Default"
  fleet_type                          = "maintain"
  instance_interruption_behaviour     = "terminate"
  instance_pools_to_use_count         = 1
  on_demand_target_capacity           = 0
  replace_unhealthy_instances         = false
  terminate_instances_with_expiration = false
  tags                                = {}

  launch_specification {
    ami                         = local.ami
    instance_type               = "m5.large"
    associate_public_ip_address = false
    ebs_optimized               = false
    monitoring                  = false
    placement_tenancy           = "default"
    weighted_capacity           = 1
  }
}
