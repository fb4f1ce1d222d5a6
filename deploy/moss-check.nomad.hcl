# One check on a fleet, as a Nomad batch job with a shard in each allocation. See docs/shards.md.
#
#   nomad job run -var project=/srv/camera -var check=camera.yaml -var shards=3 \
#     -var results=/mnt/shared/camera-42 deploy/moss-check.nomad.hcl
#   moss runs merge /mnt/shared/camera-42      # once the job is dead: this gives the verdict
#
# Each client needs moss, the raw_exec driver, the project, the boards' registry and keys, and the results folder.

variable "project" {
  type        = string
  description = "The checkout to measure. It must hold the same files on every client."
}

variable "check" {
  type        = string
  description = "The check file, from the project's folder."
}

variable "results" {
  type        = string
  description = "A folder that all clients share. Give each run of the job a new one."
}

variable "shards" {
  type    = number
  default = 3
}

variable "flags" {
  type        = list(string)
  default     = ["--all"]
  description = "More for moss check: the boards, a sweep, a baseline."
}

variable "config" {
  type        = string
  default     = "/etc/moss"
  description = "MOSS_CONFIG_DIR: it holds devices.json and the boards' host keys."
}

variable "moss" {
  type    = string
  default = "moss"
}

job "moss-check" {
  type = "batch"

  group "shard" {
    count = var.shards

    spread {
      attribute = "${node.unique.id}"
    }

    # A shard that gave no verdict is run again, on another client if there is one. Nomad also replaces one
    # whose client is lost.
    restart {
      attempts = 0
      mode     = "fail"
    }

    reschedule {
      attempts       = 2
      interval       = "24h"
      delay          = "15s"
      delay_function = "constant"
      unlimited      = false
    }

    task "check" {
      driver = "raw_exec"

      # moss stops its jobs on the boards before it ends.
      kill_signal  = "SIGINT"
      kill_timeout = "30s"

      config {
        command = "/bin/bash"
        args    = concat(["${NOMAD_TASK_DIR}/shard.sh", var.moss, "check", var.check], var.flags)
      }

      env {
        PROJECT         = var.project
        RESULTS         = var.results
        SHARDS          = var.shards
        MOSS_CONFIG_DIR = var.config
        MOSS_HOLD_LINK  = "off"
      }

      template {
        destination = "local/shard.sh"
        data        = <<-SCRIPT
          set -euo pipefail
          index=$((NOMAD_ALLOC_INDEX + 1))

          # The run is written straight to the shared folder, so a FAIL counts even if this client dies after it.
          workspace="$RESULTS/shard-$index-$NOMAD_ALLOC_ID"
          mkdir -p "$workspace"
          tar -C "$PROJECT" --exclude=./.moss/runs -cf - . | tar -C "$workspace" --no-same-owner -xpf -
          cd "$workspace"

          "$@" --shard "$index/$SHARDS" &
          moss=$!
          # Nomad signals this script alone.
          trap 'kill -INT $moss; wait $moss || exit' INT
          status=0
          wait $moss || status=$?

          # FAIL and INCONCLUSIVE are results, and Nomad must not retry them until they pass.
          case $status in 1 | 9) exit 0 ;; *) exit $status ;; esac
        SCRIPT
      }

      resources {
        cpu    = 500
        memory = 512
      }
    }
  }
}
