#!/usr/bin/env bash
# Spark's discovery script for the resource "gpu". It names NVIDIA's GPUs by UUID and others by PCI
# address, because a position in a list differs between nvidia-smi, CUDA and OpenCL.
set -euo pipefail

# Where /sys and /dev are.
root=${FIND_GPUS_ROOT-}
amd=0x1002
intel=0x8086

fail() {
  echo "find-gpus.sh: $1" >&2
  exit 1
}

# Prints the one UUID that an entry of CUDA_VISIBLE_DEVICES means, be it an index or a UUID's start.
resolve() {
  local index uuid matches=()
  while IFS=', ' read -r index uuid; do
    if [[ $1 == "$index" || ($1 == GPU-* && $uuid == "$1"*) ]]; then matches+=("$uuid"); fi
  done <<< "$listing"
  [[ ${#matches[@]} == 1 ]] && echo "${matches[0]}"
}

find_nvidia() {
  local output entries entry uuid
  output=$(nvidia-smi --query-gpu=index,uuid --format=csv,noheader 2>&1) ||
    fail "nvidia-smi failed: $output"
  listing=$(grep -E '^[0-9]+, GPU-[0-9a-fA-F-]+$' <<< "$output") ||
    fail "nvidia-smi lists no GPU: $output"
  entries=${CUDA_VISIBLE_DEVICES-$(cut -d, -f1 <<< "$listing" | tr '\n' ,)}
  # As in CUDA, an entry that means no GPU ends the list.
  while read -r -d , entry && uuid=$(resolve "$entry"); do
    [[ ${addresses[*]-} == *"$uuid"* ]] || addresses+=("$uuid")
  done <<< "$entries,"
  [[ -n ${addresses[*]-} ]] ||
    fail "CUDA_VISIBLE_DEVICES='$entries' leaves none of these GPUs: ${listing//$'\n'/; }"
}

# Prints whether the GPU with this folder and PCI address is integrated or discrete. Intel's
# integrated ones have a fixed address, and of AMD's only those have a northbridge voltage.
kind_of() {
  if [[ $(< "$1/vendor") == "$intel" && $2 == 0000:00:02.0 ]] ||
    grep --quiet --no-messages vddnb "$1"/hwmon/*/in1_label; then
    echo integrated
  else
    echo discrete
  fi
}

# Usage: find_others KIND VENDOR
# A container sees all of the host's GPUs under /sys, but only its own under /dev.
find_others() {
  local node device address
  for node in "$root"/dev/dri/renderD*; do
    device=$root/sys/class/drm/${node##*/}/device
    if [[ -r $node && -r $device/vendor && $(< "$device/vendor") == "$2" ]]; then
      address=$(basename "$(readlink -f "$device")")
      if [[ $(kind_of "$device" "$address") == "$1" ]]; then addresses+=("$address"); fi
    fi
  done
}

addresses=()
if command -v nvidia-smi > /dev/null; then
  find_nvidia
else
  for kind in discrete integrated; do
    for vendor in $amd $intel; do
      [[ -n ${addresses[*]-} ]] || find_others "$kind" "$vendor"
    done
  done
  [[ -n ${addresses[*]-} ]] ||
    fail "no GPU: nvidia-smi is not on the PATH, and /dev/dri has no readable AMD or Intel device"
fi

printf -v list '"%s", ' "${addresses[@]}"
echo "{\"name\": \"gpu\", \"addresses\": [${list%, }]}"
