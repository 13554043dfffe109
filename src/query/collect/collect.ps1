# Makes a dump for helm-forensics from the current context. It only reads.
# Run:  .\collect.ps1 > dump.yaml
# The dump holds Secrets. To mask them:  helm-forensics redact dump.yaml --out redacted.yaml
$ErrorActionPreference = 'Continue'
[Console]::OutputEncoding = New-Object Text.UTF8Encoding $false
$namespaces = '@NAMESPACES@' -split ' '
$collected = New-Object Collections.Generic.List[string]
$withheld = New-Object Collections.Generic.List[string]

kubectl get --raw /version
if ($LASTEXITCODE -ne 0) { exit 1 }
$format = @('-o', 'yaml')
if (kubectl get --help | Select-String show-managed-fields) { $format += '--show-managed-fields' }

function Get-Objects([string[]]$what) { '---'; kubectl get @what @format }
function Get-Resources($namespaced) {
  kubectl api-resources --verbs=list "--namespaced=$namespaced" -o name | Where-Object { $_ -notmatch '@SKIPPED@' }
}

# Lists a resource in a namespace ('*' is all, '' the cluster scope), and notes whether that worked.
function Get-List($resource, $namespace) {
  $scope = if ($namespace -in '', '*') { '--all-namespaces' } else { "--namespace=$namespace" }
  $entry = "{resource: '$resource', namespace: '$namespace'}"
  Get-Objects $resource, $scope
  if ($LASTEXITCODE -eq 0) { $collected.Add($entry) } else { $withheld.Add($entry) }
}

$namespaced = @(Get-Resources 'true')
foreach ($resource in Get-Resources 'false') { Get-List $resource '' }
foreach ($namespace in $namespaces) {
  foreach ($resource in $namespaced) { Get-List $resource $namespace }
}

if ($namespaces -notcontains '*') {
  # What bears on a release from elsewhere: its controller, Tiller's records, webhooks' backends.
  foreach ($resource in $namespaced -match '@DRIVERS@') { Get-Objects $resource, '--all-namespaces' }
  Get-Objects 'configmaps', '--namespace=kube-system', '--selector=OWNER=TILLER'
  $backends = kubectl get 'validatingwebhookconfigurations,mutatingwebhookconfigurations' `
    -o 'jsonpath={.items[*].webhooks[*].clientConfig.service.namespace}'
  foreach ($namespace in "$backends" -split ' ' | Where-Object { $_ } | Sort-Object -Unique) {
    foreach ($resource in 'services', 'endpoints') { Get-List $resource $namespace }
  }
}

'---'
'apiVersion: helm-forensics/v1'
'kind: Collection'
"capturedAt: '$([DateTime]::UtcNow.ToString('s'))Z'"
"collected: [$($collected -join ', ')]"
"withheld: [$($withheld -join ', ')]"
if ($withheld.Count) { [Console]::Error.WriteLine('Done. Some lists were refused; the dump says which, and is still of use.') }
