expect() { [ "$3" = "$2" ] || stop "$1 is '$3', not '$2'. Make a new dump of this cluster."; }
