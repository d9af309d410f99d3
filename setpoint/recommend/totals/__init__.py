"""Planning a whole book under limits that its orders share."""
