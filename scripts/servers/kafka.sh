# shellcheck shell=bash
# shellcheck disable=SC2154 # need.sh sets cache
# Apache Kafka, as one process that is both broker and KRaft controller.

kafka_pom=$(cd "${BASH_SOURCE[0]%/*}" && pwd)/kafka.pom.xml

# need_kafka installs Java, and downloads the broker's jars into the folder $kafka_jars.
need_kafka() {
	need java default-jre-headless openjdk || return
	kafka_jars=$cache/kafka/$(cksum <"$kafka_pom" | cut -d ' ' -f 1)
	[[ ! -d $kafka_jars ]] || return 0

	need mvn maven maven || return
	echo "Fetching Kafka from Maven Central into .cache." >&2
	rm -rf "$kafka_jars.partial"
	quietly mvn --batch-mode --strict-checksums --file "$kafka_pom" -Dmaven.repo.local="$cache/maven" \
		org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies \
		-DincludeScope=runtime -DoutputDirectory="$kafka_jars.partial" || return
	mv "$kafka_jars.partial" "$kafka_jars"
}

# run_kafka DIR PORT CONTROLLER_PORT [KEY=VALUE...] replaces the shell with a broker, which keeps any data in DIR from
# an earlier run. The KEY=VALUE properties override the defaults.
run_kafka() {
	need_kafka
	mkdir -p "$1"
	cd "$1" || exit
	kafka_properties "${@:2}" >server.properties

	# These options favour a quick start and a small process over peak speed.
	local java=(java -Xmx384m -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -XX:-UsePerfData
		-Djava.io.tmpdir="$PWD" -Djava.net.preferIPv4Stack=true
		-Dorg.slf4j.simpleLogger.showDateTime=true -cp "$kafka_jars/*")
	if [[ ! -f data/meta.properties ]]; then
		"${java[@]}" kafka.tools.StorageTool format --config server.properties --cluster-id YXRham8tdGVzdC1rYWZrYQ
	fi
	exec "${java[@]}" kafka.Kafka "$PWD/server.properties"
}

# kafka_properties PORT CONTROLLER_PORT [KEY=VALUE...]
kafka_properties() {
	cat <<-PROPERTIES
		node.id=1
		process.roles=broker,controller
		listeners=CLIENT://127.0.0.1:$1,CONTROLLER://127.0.0.1:$2
		listener.security.protocol.map=CLIENT:PLAINTEXT,CONTROLLER:PLAINTEXT
		inter.broker.listener.name=CLIENT
		controller.listener.names=CONTROLLER
		controller.quorum.voters=1@127.0.0.1:$2
		log.dirs=$PWD/data
		auto.create.topics.enable=false

		offsets.topic.num.partitions=1
		offsets.topic.replication.factor=1
		transaction.state.log.num.partitions=1
		transaction.state.log.replication.factor=1
		transaction.state.log.min.isr=1
		log.cleaner.dedupe.buffer.size=4194304

		group.initial.rebalance.delay.ms=0
		group.min.session.timeout.ms=1000
		# A killed broker cannot rejoin until its old session has expired.
		broker.session.timeout.ms=3000
		broker.heartbeat.interval.ms=250
	PROPERTIES
	printf '%s\n' "${@:3}"
}
