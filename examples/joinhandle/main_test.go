package main

func Example() {
	main()
	// Output:
	// the background task has its answer
	// the main task received 42
	// BlockOn gave 142
}
