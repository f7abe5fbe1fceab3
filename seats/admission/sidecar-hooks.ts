const runScript = (script: string) => ({ exec: { command: ['/nodejs/bin/node', '-e', script] } })

export const sidecarHooks = (httpPort: number) => ({
  // The kubelet starts the app once postStart has returned. A startup probe would do as well, but a second later.
  postStart: runScript(`setTimeout(process.exit, 120000, 1)
const knock = () => net.connect(${httpPort}, '127.0.0.1', process.exit).on('error', () => setTimeout(knock, 20))
knock()`),
  // An httpGet hook would come from the node, and the sidecar takes this call only from inside the pod.
  preStop: runScript(`setTimeout(process.exit, 5000, 1)
http.get('http://127.0.0.1:${httpPort}/terminating', ({ statusCode }) => process.exit(statusCode === 200 ? 0 : 1))`),
})
