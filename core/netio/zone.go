package netio

import (
	"net"
	"strconv"
	"sync"
	"time"
)

// zones caches the network interfaces, which name IPv6 zones. Listing them costs
// far more than a datagram.
var zones struct {
	sync.Mutex
	interfaces []net.Interface
	listed     time.Time
}

// findInterface lists the interfaces again after a minute, or after a second
// if none matches.
func findInterface(match func(*net.Interface) bool) *net.Interface {
	zones.Lock()
	defer zones.Unlock()
	for _, maxAge := range [...]time.Duration{time.Minute, time.Second} {
		if time.Since(zones.listed) > maxAge {
			zones.interfaces, _ = net.Interfaces() // without a list, zones are numbers
			zones.listed = time.Now()
		}
		for i := range zones.interfaces {
			if match(&zones.interfaces[i]) {
				return &zones.interfaces[i]
			}
		}
	}
	return nil
}

func zoneName(index uint32) string {
	if index == 0 {
		return ""
	}
	if ifc := findInterface(func(ifc *net.Interface) bool { return ifc.Index == int(index) }); ifc != nil {
		return ifc.Name
	}
	return strconv.Itoa(int(index))
}

func zoneIndex(name string) uint32 {
	if name == "" {
		return 0
	}
	if ifc := findInterface(func(ifc *net.Interface) bool { return ifc.Name == name }); ifc != nil {
		return uint32(ifc.Index)
	}
	index, _ := strconv.ParseUint(name, 10, 32) // 0 makes the kernel refuse a link-local address
	return uint32(index)
}
