# Makes a dump for helm-forensics from the current context. It only reads.
# Run:  .\collect.ps1 > dump.yaml        $env:KUBECTL = 'oc' names another client.
# The dump holds Secrets. Before sending it, mask it at one of two levels:
#   helm-forensics redact dump.yaml --out redacted.yaml           hides recognised secrets
#   helm-forensics redact dump.yaml --out redacted.yaml --strict  hides all free text, hosts and addresses too
# Add --key redact.key if a later dump is to be compared with this one, and never send that file.
$ErrorActionPreference = 'Continue'
[Console]::OutputEncoding = New-Object Text.UTF8Encoding $false
$namespaces = '@NAMESPACES@' -split ' '
$kube = if ($env:KUBECTL) { $env:KUBECTL } else { 'kubectl' }
$collected = New-Object Collections.Generic.List[string]
$withheld = New-Object Collections.Generic.List[string]
$unlisted = @()
$discovery = 'complete'
$status = 0

function Write-Note($text) { [Console]::Error.WriteLine($text) }
function Write-Failure($text) { Write-Note "FAILED: $text"; $script:status = 1 }
function Get-Objects([string[]]$what) { '---'; & $kube get @what @format }

# One dead API fails this, but leaves the others listed.
function Get-Resources($namespaced) {
  $found = & $kube api-resources --verbs=list "--namespaced=$namespaced" -o name
  if ($LASTEXITCODE -ne 0 -or -not $found) { $script:discovery = 'failed' }
  $found | Where-Object { $_ -and $_ -notmatch '@SKIPPED@' }
}

# Lists resources in a namespace ('*' is all, '' the cluster scope), and notes each that worked.
function Get-Lists($namespace, [string[]]$resources) {
  $scope = if ($namespace -in '', '*') { '--all-namespaces' } else { "--namespace=$namespace" }
  $script:where = switch ($namespace) { '' { 'the cluster scope' } '*' { 'all namespaces' } default { $namespace } }
  $number = 0
  foreach ($resource in $resources) {
    $number++
    Write-Note "Reading $where, $number of $($resources.Count): $resource"
    $entry = "{resource: '$resource', namespace: '$namespace'}"
    Get-Objects $resource, $scope
    if ($LASTEXITCODE -eq 0) { $collected.Add($entry) } else { $withheld.Add($entry) }
  }
}

& $kube version -o json
if ($LASTEXITCODE -ne 0) { Write-Failure 'the cluster could not be reached.'; exit 1 }
$format = @('-o', 'yaml')
if (& $kube get --help | Select-String show-managed-fields) { $format += '--show-managed-fields' }

$namespaced = @(Get-Resources 'true')
Get-Lists '' @(Get-Resources 'false')
foreach ($wanted in $namespaces) {
  $before = $collected.Count
  Get-Lists $wanted $namespaced
  if ($collected.Count -eq $before) { Write-Failure "nothing could be listed in $where." }
  # Lists succeed even in a namespace that is not there.
  if ($wanted -ne '*' -and "$(& $kube get namespace $wanted 2>&1)" -match '\(NotFound\)') {
    Write-Failure "this cluster has no namespace $wanted."
    $unlisted += "'$wanted'"
  }
}

if ($namespaces -notcontains '*') {
  Write-Note 'Reading what bears on a release from elsewhere: its controller, Tiller, the backends of webhooks'
  foreach ($resource in $namespaced -match '@DRIVERS@') { Get-Objects $resource, '--all-namespaces' }
  Get-Objects 'configmaps', '--namespace=kube-system', '--selector=OWNER=TILLER'
  $backends = & $kube get 'validatingwebhookconfigurations,mutatingwebhookconfigurations' `
    -o 'jsonpath={.items[*].webhooks[*].clientConfig.service.namespace}'
  foreach ($backend in "$backends" -split ' ' | Where-Object { $_ } | Sort-Object -Unique) {
    Get-Lists $backend 'services', 'endpoints'
  }
}

# Empty unless logs were asked for.
$failing = '@FAILING@'
foreach ($wanted in $namespaces | Where-Object { $failing }) {
  $scope = if ($wanted -eq '*') { '--all-namespaces' } else { "--namespace=$wanted" }
  foreach ($line in & $kube get pods $scope -o "go-template=$failing") {
    $space, $pod, $container, $restarts = $line -split ' '
    $which = $pod, "--namespace=$space", "--container=$container", '--tail=200'
    '---'
    "==== START logs for container $container of pod $space/$pod ===="
    if ($restarts -ne '0') { @(& $kube logs @which --previous) -replace '==== ', '=== ' }
    @(& $kube logs @which) -replace '==== ', '=== '
    "==== END logs for container $container of pod $space/$pod ===="
  }
}

'---'
'apiVersion: helm-forensics/v1'
'kind: Collection'
"capturedAt: '$([DateTime]::UtcNow.ToString('s'))Z'"
"discovery: $discovery"
"unlisted: [$($unlisted -join ', ')]"
"collected: [$($collected -join ', ')]"
"withheld: [$($withheld -join ', ')]"
if ($discovery -ne 'complete') { Write-Failure 'the cluster did not name all of its resources, so whole kinds may be missing.' }
if ($status -ne 0) {
  Write-Note 'The dump is incomplete, and says so. Fix the errors above and run this again, or send it with them.'
} elseif ($withheld.Count) {
  Write-Note 'Done. Some lists were refused; the dump says which, and is still of use.'
} else {
  Write-Note 'Done.'
}
exit $status
