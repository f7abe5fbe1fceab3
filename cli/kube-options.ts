import type { Command } from 'commander'

export function addKubeOptions(command: Command): void {
  command
    .option('-n, --namespace <name>', "the namespace (default: the context's)")
    .option('--context <name>', 'the kubeconfig context')
    .option('--kubeconfig <file>', 'the kubeconfig file (default: $KUBECONFIG, then ~/.kube/config)')
}
