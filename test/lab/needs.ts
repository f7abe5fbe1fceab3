// What a machine lacks that the lab cannot install by itself. It is asked before anything that takes long.
import { hasJava } from './kafka/jars.ts'
import { onPath, succeeds } from './shell.ts'
import { mayUseApt, Unsupported } from './tools.ts'

const NEEDS = {
  docker: ['a running Docker engine', 'sudo apt install docker.io', 'brew install --cask docker-desktop'],
  kind: ['kind', 'go install sigs.k8s.io/kind@v0.30.0', 'brew install kind'],
  kubectl: ['kubectl', 'sudo snap install kubectl --classic', 'brew install kubectl'],
  helm: ['Helm', 'sudo snap install helm --classic', 'brew install helm'],
  micromamba: ['micromamba', 'bash <(curl -L micro.mamba.pm/install.sh)', 'brew install micromamba'],
  java: ['a JDK 17 or later and Maven', 'sudo apt install default-jdk-headless maven', 'brew install openjdk maven'],
  pip: ['Python with pip', 'sudo apt install python3-pip', 'brew install python'],
  go: ['Go', 'sudo snap install go --classic', 'brew install go'],
  openssl: ['OpenSSL', 'sudo apt install openssl', 'brew install openssl'],
} as const

export type Need = keyof typeof NEEDS

const CHECKS: Partial<Record<Need, () => Promise<boolean>>> = {
  docker: () => succeeds('docker', 'info'),
  java: async () => (await hasJava()) || mayUseApt(),
  pip: () => succeeds('python3', '-m', 'pip', '--version'),
  openssl: async () => (await onPath('openssl')) || mayUseApt(),
}

export const has = (need: Need) => CHECKS[need]?.() ?? onPath(need)

/** Throws one error that names all that is missing. */
export async function demand(needs: Need[]) {
  const distinct = [...new Set(needs)]
  const found = await Promise.all(distinct.map(has))
  const missing = distinct.filter((_, index) => !found[index]).map((need) => NEEDS[need])
  const lines = missing.map(([what, onLinux, onMac]) => `  ${what}: ${process.platform === 'darwin' ? onMac : onLinux}`)
  if (lines.length > 0) throw new Unsupported(`This machine lacks:\n${lines.join('\n')}`)
}
