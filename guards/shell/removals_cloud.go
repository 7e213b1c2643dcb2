package shell

// cloudRemovals go by the verb, so that they cover each service of a cloud: its DNS, queues, secrets and the rest.
var cloudRemovals = []removal{
	{`aws`, `* delete-*|!delete-message*|!delete-object|!delete-item|!delete-tags|!delete-*-tagging|!delete-change-set`,
		`aws rds delete-db-instance --db-instance-identifier shop`, `aws sqs delete-message --queue-url "$Q" --receipt-handle "$H"`},
	{`aws`, `* terminate-*|!terminate-session|batch-delete-*|force-delete-*|admin-delete-*|purge-*`,
		`aws --region eu-west-1 ec2 terminate-instances --instance-ids i-1`,
		`aws ec2 terminate-instances --instance-ids i-1 --dry-run`},
	{`aws`, `* schedule-key-deletion|close-account|deregister-image|release-address|remove-account-*`,
		`aws kms schedule-key-deletion --key-id 1`, `aws kms cancel-key-deletion --key-id 1`},
	{`aws`, `route53 change-resource-record-sets ... *"delete"*`,
		`aws route53 change-resource-record-sets --change-batch '{"Changes":[{"Action":"DELETE"}]}'`,
		`aws route53 list-resource-record-sets`},
	{`gcloud`, `*|!config|!help ... delete|destroy|purge`,
		`gcloud compute instances delete web`, `gcloud config configurations delete old`},
	{`az`, `*|!config|!find ... delete|delete-batch|purge`, `az group delete --name shop --yes`, `az group show --name shop`},
	{`oci`, `... delete|bulk-delete|terminate`, `oci compute instance terminate --instance-id 1`, `oci compute instance list`},
	{`aliyun tccli`, `* delete*|terminate*|destroy*`, `aliyun ecs DeleteInstance --InstanceId i-1`, `aliyun ecs DescribeInstances`},
	{`ibmcloud`, `... delete|*-delete|rm`, `ibmcloud resource service-instance-delete db`, `ibmcloud resource service-instances`},
	{`doctl hcloud linode-cli vultr-cli scw civo exo openstack`, `*|!context|!auth|!help ... delete|destroy|rm|remove|terminate`,
		`doctl compute droplet delete web`, `doctl compute droplet list`},
	{`databricks`, `* delete*|permanent-delete`, `databricks catalogs delete shop`, `databricks catalogs list`},
}

// infrastructureRemovals tear down what a tool has built, or its record of that.
var infrastructureRemovals = []removal{
	{`terraform tofu`, `destroy`, `terraform -chdir=prod destroy`, `terraform plan -destroy`},
	{`terraform tofu terragrunt`, `... apply -destroy|--destroy`, `tofu apply -destroy`, `tofu apply`},
	{`terraform tofu terragrunt`, `state|workspace rm|delete`, `terraform workspace delete prod`, `terraform workspace list`},
	{`terragrunt terramate terraspace`, `... destroy|destroy-all|down`, `terragrunt run-all destroy`, `terragrunt run-all plan`},
	{`pulumi`, `destroy|down`, `pulumi destroy --yes`, `pulumi destroy --preview-only`},
	{`pulumi`, `stack|state rm|delete`, `pulumi stack rm prod`, `pulumi stack ls`},
	{`cdk aws-cdk cdktf vagrant`, `destroy`, `cdk destroy --force`, `cdk diff`},
	{`serverless sls sst`, `remove`, `npx serverless remove --stage prod`, `npx serverless info`},
	{`sam amplify chalice`, `delete`, `sam delete --stack-name shop`, `sam validate`},
	{`copilot`, `app|env|svc|job|pipeline delete`, `copilot env delete -n prod`, `copilot env ls`},
	{`eb`, `terminate`, `eb terminate prod`, `eb status`},
	{`azd`, `down`, `azd down --purge`, `azd show`},
	{`virsh`, `undefine|vol-delete|vol-wipe|pool-delete`, `virsh undefine web --remove-all-storage`, `virsh list`},
}

// clusterRemovals are those of Kubernetes and containers. A pod, a job or a container may go, since it is made again.
var clusterRemovals = []removal{
	{`kubectl oc kubecolor`, `delete namespace*|ns|node*|no|project*|crd*|customresourcedefinition*|all`,
		`kubectl delete namespace shop`, `kubectl delete namespace shop --dry-run=client`},
	{`kubectl oc kubecolor`, `delete pv|pvc|persistentvolume*|storageclass*|volumesnapshot*|secret*|configmap*|cm`,
		`kubectl -n shop delete pvc data`, `kubectl -n shop delete pod web-1`},
	{`kubectl oc kubecolor`, `delete deploy*|statefulset*|sts|daemonset*|ds|service*|svc|ingress*|ing|clusterrole*`,
		`kubectl delete deployment/web`, `kubectl delete job/import`},
	{`kubectl oc kubecolor`, `delete --all|-A|--all-namespaces|-f|--filename|-k|--kustomize`,
		`kubectl delete -k overlays/prod`, `kubectl apply -k overlays/prod`},
	{`kubectl oc kubecolor`, `drain`, `kubectl drain node-1`, `kubectl drain node-1 --dry-run=server`},
	{`helm`, `uninstall|delete|del|un`, `helm uninstall shop`, `helm uninstall shop --dry-run`},
	{`helmfile`, `destroy|delete`, `helmfile -e prod destroy`, `helmfile -e prod diff`},
	{`argocd`, `app|appset|proj|cluster|repo delete|rm`, `argocd app delete shop`, `argocd app get shop`},
	{`flux istioctl`, `delete|uninstall`, `flux delete kustomization shop`, `flux get kustomizations`},
	{`kops`, `delete --yes|-y`, `kops delete cluster shop --yes`, `kops delete cluster shop`},
	{`eksctl kind minikube`, `delete`, `eksctl delete cluster --name shop`, `eksctl get cluster`},
	{`kubeadm talosctl`, `reset`, `kubeadm reset -f`, `kubeadm version`},
	{`nomad`, `... stop -purge`, `nomad job stop -purge shop`, `nomad job status shop`},
	{`docker podman nerdctl`, `system prune|reset`, `docker system prune -af`, `docker system df`},
	{`docker podman nerdctl`, `volume prune|rm|remove`, `docker volume rm data`, `docker volume ls`},
	{`docker podman nerdctl`, `compose down -v|--volumes`, `docker compose -f ci.yml down -v`, `docker compose -f ci.yml down`},
	{`docker-compose podman-compose`, `down -v|--volumes`, `docker-compose down --volumes`, `docker-compose down`},
	{`docker`, `stack|service|secret rm|remove|down`, `docker stack rm shop`, `docker stack ls`},
}
