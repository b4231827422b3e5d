package main

func Example() {
	main()
	// Output:
	// task A starts
	// task B starts
	// task A ends after 1s
	// task B ends after 2s
	// the executor has finished
}
