# Values that the configurations share. The simulator knows any well-formed id.
locals {
  role     = "arn:aws:iam::111122223333:role/spot-fleet"
  ami      = "ami-0123456789abcdef0"
  template = "lt-0123456789abcdef0"
  kms_key  = "arn:aws:kms:us-east-1:111122223333:key/00000000-0000-4000-8000-000000000001"
  groups   = ["sg-00000000000000002", "sg-00000000000000001"]
  subnets = {
    a = "subnet-0000000000000000a"
    b = "subnet-0000000000000000b"
    c = "subnet-0000000000000000c"
  }
}
