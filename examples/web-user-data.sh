#!/bin/bash
set -euo pipefail

mkfs -t xfs /dev/sdf
mkdir -p /var/cache/nginx
mount /dev/sdf /var/cache/nginx

dnf install -y nginx
systemctl enable --now nginx
